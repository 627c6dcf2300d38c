-- Included after fair-share.lua. Learns a provider's limits, and what others take of them, from its answers.
-- A lesson is { share (its place), limits, remaining, ageMs, stamp, blockMs }: the seven buckets as its headers gave
-- them (a limit of 0 where they gave none), how long ago the call was sent, and for a 429 how long to pause.
-- Providers limit each model or group, which is the last pool of a share.

local FEWEST_FOR_A_GUESS = 10
-- Providers also answer 429 when they are busy themselves. It takes more than one call's attempts to show a limit.
local REFUSALS_OF_A_LIMIT = 3.5

local function learnLevels(pool, lesson)
  local buckets = pool.buckets
  for _, i in ipairs(MINUTE_BUCKETS) do
    local limit = lesson.limits[i]
    if limit > 0 then
      -- A bucket that is smaller than the provider's, being typed lower or a part, has no more left than that has.
      local used = buckets[i] - lesson.remaining[i] - lesson.ageMs * limit / MINUTE
      if i == TPM and limit == buckets[i] then
        -- Nothing is reserved here that the provider does not see, so its word holds both ways.
        buckets[USED + i] = max(0, min(2 * limit, used + max(0, pool.state.tokensTaken - lesson.stamp)))
      else
        buckets[USED + i] = max(buckets[USED + i], used)
      end
    end
  end
end

local function learnRefusal(share, whole, blockMs)
  whole.blockedUntil = max(whole.blockedUntil, now + blockMs)
  whole.refusalFlow = whole.refusalFlow + 1
  if whole.seen or whole.refusalFlow < REFUSALS_OF_A_LIMIT then return end

  local known = false
  for _, described in ipairs(share.pools) do
    for _, i in ipairs(MINUTE_BUCKETS) do known = known or described.limits[i] > 0 end
  end
  if not known and whole.requestFlow >= FEWEST_FOR_A_GUESS then
    whole.guess, whole.guessedAt = { whole.requestFlow, whole.inputFlow }, now
    share.pools.opened = nil
  end
  -- It did not say which bucket is empty, so it is taken to be the one that we thought emptiest.
  for _, pool in ipairs(openShare(share)) do
    local _, emptiest = levelOf(pool)
    if emptiest then
      pool.buckets[USED + emptiest] = max(pool.buckets[USED + emptiest], pool.buckets[emptiest])
    end
  end
end

local function learn(lesson, share)
  -- The pools' limits were worked out before this lesson.
  share.pools.opened = nil
  local described = share.pools[#share.pools]
  local whole = poolNamed(described.whole).state
  if max(unpack(lesson.limits)) > 0 then
    whole.seen, whole.seenAt = lesson.limits, now
    learnLevels(openShare(share)[#share.pools], lesson)
  end
  if lesson.blockMs > 0 then learnRefusal(share, whole, lesson.blockMs) end
end
