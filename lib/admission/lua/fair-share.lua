-- Included after buckets.lua. A pool mirrors limits of a provider, and shares them out without a queue:
-- a tenant that is ahead of its share needs the buckets to be fuller before it may go.
--
-- Clocks count in minutes of the pool's capacity. Each lane has one, and so has each tenant in it; a
-- tenant's advances by what its calls cost over its weight, and the lane's follows the calls that go.
-- The size of a call plays no part in whether it may go, so large calls are not starved.
--
-- A share is { clock, lane, weight, pools }, where `clock` names the tenant's. Each of its pools is described
-- as { name, whole, part, limits }: `part` of the pool named `whole`, with the limits that were typed for that.

local LANES = {
  -- The level that a tenant on its share needs; how fast that falls as it lags; the level above which nobody lags.
  interactive = { base = 0.5, slope = 1, roomy = 0.61 },
  bulk = { base = 0.85, slope = 0.25, roomy = 0.96 },
}
local MOST_LAG, NEARLY_EMPTY = 0.4, 0.05
local MINUTE_BUCKETS, FIRST_DAY_BUCKET, LAST_DAY_BUCKET, TPM = { 1, 2, 3, 7 }, 4, 6, 7
local GUESS_LIFE, GUESS_STEP, GUESS_GROWTH = 10 * MINUTE, 15000, 0.05
local SEEN_LIFE, POOL_LIFE = 60 * MINUTE, 2 * DAY
local FLOWS = { 'requestFlow', 'inputFlow', 'refusalFlow' }

local loadedPools = {}

local function poolNamed(name)
  local pool = loadedPools[name]
  if pool then return pool end
  local key = poolKey(name)
  local stored = redis.call('HMGET', key, 'buckets', 'state')
  if stored[2] then
    pool = cmsgpack.unpack(stored[2])
  else
    redis.call('SADD', POOLS, name)
    -- The lanes start ahead of the tenants' clocks, so that a tenant which has used nothing lags from the first.
    pool = { at = now, interactive = 1, bulk = 1, blockedUntil = 0, tokensTaken = 0 }
  end
  -- What went in about the last minute, which is the guess at a limit that only 429s reveal.
  local fading = math.exp(min(0, pool.at - now) / MINUTE)
  for _, flow in ipairs(FLOWS) do pool[flow] = (pool[flow] or 0) * fading end
  pool.at = now
  -- A limit that only ever refuses calls would never be seen to rise.
  if pool.seen and now - pool.seenAt > SEEN_LIFE then pool.seen = nil end
  pool = { key = key, state = pool, buckets = loadBuckets(stored[1]), clocks = {} }
  loadedPools[name] = pool
  return pool
end

local function savePools()
  for _, pool in pairs(loadedPools) do
    local fields = { 'buckets', packBuckets(pool.buckets), 'state', cmsgpack.pack(pool.state) }
    for name, clock in pairs(pool.clocks) do fields[#fields + 1], fields[#fields + 2] = name, clock end
    redis.call('HSET', pool.key, unpack(fields))
    redis.call('PEXPIRE', pool.key, POOL_LIFE)
  end
end

-- The lower of what was typed and what was learnt. A guess grows until it is refused again, or forgotten.
local function openPool(described)
  local pool, learnt = poolNamed(described.name), poolNamed(described.whole).state
  local limits, sources = {}, {}
  local guessAge = learnt.guessedAt and now - learnt.guessedAt
  for i = 1, 7 do
    local limit, source = described.limits[i], 'typed'
    local seen = learnt.seen and learnt.seen[i] or 0
    if seen > 0 and (limit == 0 or seen < limit) then limit, source = seen, 'headers' end
    if limit == 0 and i <= 2 and not learnt.seen and guessAge and guessAge < GUESS_LIFE then
      limit, source = learnt.guess[i] * (1 + GUESS_GROWTH * math.floor(guessAge / GUESS_STEP)), 'refusals'
    end
    limits[i], sources[i] = ceil(limit * described.part), string.sub(source, 1, 1)
    pool.bounded = pool.bounded or limit > 0
  end
  setLimits(pool.buckets, limits, 7)
  pool.state.sources, pool.blockedUntil = table.concat(sources), learnt.blockedUntil
  pool.seenTokens = learnt.seen and learnt.seen[TPM] or 0
  return pool
end

-- Tenants have their pools in common, so a message lists those once, and its shares give their place.
local function readShares(text)
  local message = cjson.decode(text)
  for i, listed in ipairs(message.shares) do
    local clock, lane, weight = unpack(listed[1])
    message.shares[i] = { clock = clock, lane = lane, weight = weight, pools = message.pools[listed[2]] }
  end
  return message
end

local function openShare(share)
  local described = share.pools
  if not described.opened then
    described.opened = {}
    for i = 1, #described do described.opened[i] = openPool(described[i]) end
  end
  return described.opened
end

local function tenantClock(pool, share)
  pool.clocks[share.clock] = pool.clocks[share.clock] or tonumber(redis.call('HGET', pool.key, share.clock)) or 0
  return pool.clocks[share.clock]
end

-- How full the emptiest minute bucket is, from 1 down, and which it is.
local function levelOf(pool)
  local buckets, level, emptiest = pool.buckets, 1, nil
  for at = 1, #MINUTE_BUCKETS do
    local i = MINUTE_BUCKETS[at]
    local own = buckets[i] > 0 and 1 - buckets[USED + i] / buckets[i]
    if own and own <= level then level, emptiest = own, i end
  end
  return level, emptiest
end

-- The largest fraction that `amounts` (requests, input, output, OpenAI's tokens) takes of any minute bucket.
local function costOf(pool, amounts)
  local buckets, cost = pool.buckets, 0
  for at = 1, #MINUTE_BUCKETS do
    local i = MINUTE_BUCKETS[at]
    local own = buckets[i] > 0 and amounts[KIND[i]] / buckets[i]
    if own and own > cost then cost = own end
  end
  return cost
end

-- Where on the lane's clock this tenant's call would start.
local function startOf(pool, share, level)
  local lag = level > LANES[share.lane].roomy and 0 or MOST_LAG / share.weight
  return max(tenantClock(pool, share), pool.state[share.lane] - lag)
end

-- Returns how long the call must wait and whether that is certain, or nil if it can never fit.
-- Lowers the output in `amounts` to what the buckets hold, and leaves in each pool where the call would start.
local function shareWait(share, amounts)
  local longest, certain, pools = 0, 0, openShare(share)
  -- A provider either refuses a cap that is beyond its whole bucket, or does not count caps.
  local seenTokens = pools[#pools].seenTokens
  if seenTokens > 0 and amounts[4] > seenTokens then amounts[4] = amounts[2] end
  for at = 1, #pools do
    local pool = pools[at]
    if pool.blockedUntil - now > certain then certain = pool.blockedUntil - now end
    if pool.bounded then
      local buckets = pool.buckets
      for i = 1, 7 do
        local limit = buckets[i]
        if limit > 0 and amounts[KIND[i]] > limit then
          local byInput = KIND[i] == 2 or (i == TPM and amounts[2] > limit)
          if byInput and string.sub(pool.state.sources, i, i) ~= 'r' then return nil end
          amounts[KIND[i]] = limit
        end
      end
      for i = FIRST_DAY_BUCKET, LAST_DAY_BUCKET do
        local limit = buckets[i]
        if limit > 0 then certain = max(certain, (buckets[USED + i] + amounts[KIND[i]] - limit) * DAY / limit) end
      end

      local lane, level = LANES[share.lane], levelOf(pool)
      pool.start = startOf(pool, share, level)
      local lead = pool.start - pool.state[share.lane]
      -- Squared, so that a flooder which is a little behind does not dig into what is kept for quiet tenants.
      local needed = lead < 0 and lane.base - (lead * share.weight / MOST_LAG) ^ 2 * MOST_LAG * lane.slope
        or lane.base + min(0.1, lead / 4)
      longest = max(longest, (needed - level - ROUNDING) * MINUTE)
    end
  end
  return ceil(max(longest, certain)), ceil(certain)
end

local function addFlow(pool, amounts)
  local state = pool.state
  state.requestFlow = max(0, state.requestFlow + amounts[1])
  state.inputFlow = max(0, state.inputFlow + amounts[2])
  take(pool.buckets, amounts)
end

-- Straight after shareWait. Takes the call, into debt if need be. Returns how long to put off sending it so that the provider
-- has room, and the running total of OpenAI's tokens, by which `learn` dates the call's answer.
local function takeShare(share, amounts)
  local delay, stamp = 0, 0
  for _, pool in ipairs(share.pools.opened) do
    if pool.bounded then
      pool.state[share.lane] = max(pool.state[share.lane], pool.start)
      pool.clocks[share.clock] = pool.start + costOf(pool, amounts) / share.weight
    end
    addFlow(pool, amounts)
    if pool.bounded then delay = max(delay, (NEARLY_EMPTY - levelOf(pool)) * MINUTE) end
    pool.state.tokensTaken = pool.state.tokensTaken + amounts[4]
    stamp = pool.state.tokensTaken
  end
  return ceil(delay), stamp
end

local function correctShare(share, taken, used)
  local change = { used[1] - taken[1], used[2] - taken[2], used[3] - taken[3], used[4] - taken[4] }
  for _, pool in ipairs(openShare(share)) do
    addFlow(pool, change)
    if pool.bounded then
      pool.clocks[share.clock] = tenantClock(pool, share) + (costOf(pool, used) - costOf(pool, taken)) / share.weight
    end
  end
end
