-- Included where buckets change. A scope has six: requests, input and output tokens per minute, then per day.
-- A provider has a seventh, for the tokens per minute that OpenAI counts.
-- Each counts what is used and drains at its limit per period; a limit of 0 is no limit.
-- RECENT counts the same traffic from the time SINCE, limit or not, so that a new limit starts from real use.
--
-- A set is one flat list of numbers, which is several times quicker to load and save than nested ones:
-- bucket i has its limit at [i], and the rest at [USED + i], [RECENT + i] and [SINCE + i].

local USED, RECENT, SINCE, SAVED_AT = 7, 14, 21, 29
local LAYOUT = '<' .. string.rep('d', SAVED_AT)
local MINUTE, DAY = 60000, 86400000
local PERIOD = { MINUTE, MINUTE, MINUTE, DAY, DAY, DAY, MINUTE }
local KIND = { 1, 2, 3, 1, 2, 3, 4 }
local ROUNDING = 1e-6

local function loadBuckets(packed)
  local buckets = { struct.unpack(LAYOUT, packed or string.rep('\0', 8 * SAVED_AT)) }
  local elapsed = max(0, now - buckets[SAVED_AT])
  for i = 1, 7 do
    local used = buckets[USED + i] - elapsed * buckets[i] / PERIOD[i]
    buckets[USED + i] = used > 0 and used or 0
    if now - buckets[SINCE + i] >= PERIOD[i] then buckets[RECENT + i], buckets[SINCE + i] = 0, now end
  end
  buckets[SAVED_AT] = now
  return buckets
end

local function packBuckets(buckets)
  return struct.pack(LAYOUT, unpack(buckets, 1, SAVED_AT))
end

-- For the first `count` buckets. A changed limit binds at once, but never starts in debt.
local function setLimits(buckets, limits, count)
  for i = 1, count do
    local limit = limits[i]
    if limit ~= buckets[i] then
      local replayed = buckets[RECENT + i] - (now - buckets[SINCE + i]) * limit / PERIOD[i]
      buckets[i], buckets[USED + i] = limit, min(limit, max(buckets[USED + i], replayed))
    end
  end
end

-- The longest wait until `amounts` (requests, input, output) fits, and the bucket that causes it.
local function waitFor(buckets, amounts)
  local longest, cause = 0, 0
  for i = 1, 6 do
    local limit = buckets[i]
    local excess = buckets[USED + i] + amounts[KIND[i]] - limit
    if limit > 0 and excess > ROUNDING then
      local wait = ceil(excess * PERIOD[i] / limit)
      if wait > longest then longest, cause = wait, i end
    end
  end
  return longest, cause
end

-- Negative amounts give back. Going over the limit leaves a debt that later calls wait out.
local function take(buckets, amounts)
  for i = 1, 7 do
    local amount = amounts[KIND[i]]
    if amount and amount ~= 0 then
      local recent, used = buckets[RECENT + i] + amount, buckets[USED + i] + amount
      buckets[RECENT + i] = recent > 0 and recent or 0
      if buckets[i] > 0 then buckets[USED + i] = used > 0 and used or 0 end
    end
  end
end

-- Keeps in `levels` the limit, remainder and time until full of the emptiest bucket of each kind.
local function noteLevels(buckets, levels)
  for i = 1, 6 do
    local limit = buckets[i]
    if limit > 0 then
      local used, at = buckets[USED + i], 3 * KIND[i] - 2
      local remaining = limit - used + ROUNDING
      remaining = remaining > 0 and remaining - remaining % 1 or 0
      if levels[at] == 0 or remaining < levels[at + 1] then
        levels[at], levels[at + 1], levels[at + 2] = limit, remaining, ceil(used * PERIOD[i] / limit)
      end
    end
  end
end
