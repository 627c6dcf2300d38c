-- Settles one parcel of a gateway's calls, then admits its waiting ones, each all or nothing.
-- ARGV: gateway id, turn, journal cap, receipt, releases, parcel, notes for the pools, asks, then one hold per ask.
-- Returns nil if this is not the gateway's next turn: the script was resent, or Redis lost or reaped
-- something. Nothing is done then, and the gateway joins again. Otherwise the verdicts, one per ask, the time, and
-- its last booked parcel, so that it can let go of those before they grow old in its heap.

local ADMITTED, STALE, CLOSED, JOURNAL_FULL, SHORT_OF_CREDIT, LIMITED, TOO_LARGE, CROWDED = 0, 1, 2, 3, 4, 5, 6, 7
local CONCURRENCY, FIRST_HOLD = 7, 9

local gateway, holds = gatewayKey(ARGV[1]), holdsKey(ARGV[1])
local turn, booked = unpack(redis.call('HMGET', gateway, 'turn', 'booked'))
if tonumber(turn) ~= ARGV[2] - 1 then return nil end

local function settle()
  local receipt, releases = cjson.decode(ARGV[4]), cjson.decode(ARGV[5])
  -- First, because a Redis that is out of memory refuses only a script's first write.
  redis.call('HSET', RECEIPTS, redis.call('XADD', JOURNAL, '*', 'parcel', ARGV[6]), ARGV[4])
  redis.call('HINCRBY', META, 'journalCalls', receipt.calls)
  redis.call('HSET', gateway, 'parcel', receipt.parcel)
  local objects = receipt.objects
  for i = 1, #objects, 2 do redis.call('HSETNX', OBJECTS, objects[i], objects[i + 1]) end
  if #releases > 0 then freeHolds(holds, releases) end
  for name, amount in pairs(receipt.unbooked) do
    local tenant = scopeNamed(name)
    tenant.unbooked = tenant.unbooked + amount
  end
  for name, amount in pairs(receipt.spent) do addToSpend(name, 'unbooked', amount) end
  local notes = readShares(ARGV[7])
  for _, each in ipairs(notes.corrections) do correctShare(notes.shares[each[1]], each[2], each[3]) end
  for _, lesson in ipairs(notes.lessons) do learn(lesson, notes.shares[lesson.share]) end
end

-- Loads a caller's scopes, unless the gateway's copy of its configuration is out of date.
local function prepare(caller)
  for i, version in ipairs(redis.call('HMGET', VERSIONS, unpack(caller.documents))) do
    if tonumber(version) ~= caller.versions[i] then return end
  end
  local scopes = {}
  for i, name in ipairs(caller.scopes) do
    scopes[i] = scopeNamed(name)
    setLimits(scopes[i].buckets, caller.limits[i], 6)
  end
  caller.payer = scopeNamed(caller.payer)
  if caller.payer.booked then caller.loaded = scopes end
end

-- The least room that the balance and the call's budgets leave, with and without what is held. Each comes
-- with the place of the budget that decides it: 0 for the balance, negative if there are too many spenders.
local function room(caller, hold)
  local tenant = caller.payer
  local credit = tenant.booked - tenant.unbooked + caller.creditLimit
  local spendable, holding, lacking = credit - tenant.held, 0, 0
  for i, budget in ipairs(hold[6]) do
    local spend = spendNamed(budget[1])
    if spend.isNew and spend.field ~= '' and redis.call('HLEN', spend.key) >= caller.mostSpenders then
      return 0, 0, -i, -i
    end
    local left = budget[2] - spend.booked - spend.unbooked
    if left < credit then credit, lacking = left, i end
    if left - spend.held < spendable then spendable, holding = left - spend.held, i end
  end
  return spendable, credit, holding, lacking
end

-- A verdict is the levels of three buckets, then: outcome, delay, stamp, wait, the scope and limit hit,
-- what `room` returns, and the three token amounts of a claim that was lowered. All after the stamp is
-- left out for a call that is admitted as it asked. Where the provider has no room it is only the outcome,
-- the wait and its certain part.
local function judge(caller, hold, needed, requests, share, claimed)
  local scopes, amounts = caller.loaded, { requests, hold[4], hold[5] }
  local wait, scopeHit, limitHit = 0, 0, 0
  for i, scope in ipairs(scopes) do
    local scopeWait, bucket = waitFor(scope.buckets, amounts)
    local slots = caller.limits[i][CONCURRENCY]
    if scopeWait > wait then
      wait, scopeHit, limitHit = scopeWait, i, bucket
    elseif limitHit == 0 and slots > 0 and scope.slots >= slots then
      scopeHit, limitHit = i, CONCURRENCY
    end
  end

  local spendable, credit, holding, lacking = room(caller, hold)
  local outcome = ADMITTED
  if caller.observe then
    -- The buckets move as they would have if enforced: a call that could have waited takes its share.
    if limitHit == CONCURRENCY or wait > caller.maxWaitMs then outcome = LIMITED
    elseif needed > spendable then outcome = SHORT_OF_CREDIT end
  elseif needed > spendable then outcome = SHORT_OF_CREDIT
  elseif limitHit > 0 then outcome = LIMITED end

  local goes = outcome == ADMITTED or caller.observe
  local verdict = { 0, 0, 0, 0, 0, 0, 0, 0, 0, outcome, 0, 0 }
  local lowered = false
  if goes and share then
    local asked = claimed[2] + claimed[3] + claimed[4]
    local shareMs, certainMs = shareWait(share, claimed)
    if not shareMs then return TOO_LARGE end
    if shareMs > 0 then return { CROWDED, shareMs, certainMs } end
    verdict[11], verdict[12] = takeShare(share, claimed)
    lowered = claimed[2] + claimed[3] + claimed[4] < asked
  end
  for _, scope in ipairs(scopes) do
    if goes and outcome ~= LIMITED then take(scope.buckets, amounts) end
    noteLevels(scope.buckets, verdict)
  end
  if goes then countHold(hold, 1) end
  if outcome ~= ADMITTED or lowered then
    verdict[13], verdict[14], verdict[15], verdict[16], verdict[17] = wait, scopeHit, limitHit, spendable, credit
    verdict[18], verdict[19] = holding, lacking
  end
  if lowered then verdict[20], verdict[21], verdict[22] = claimed[2], claimed[3], claimed[4] end
  return verdict, goes
end

-- An ask is [index of its caller, the spendable amount that it needs, the requests that it takes,
-- index of its share or 0, what it claims there].
local function admit()
  local request, verdicts, placed = readShares(ARGV[8]), {}, {}
  local blocked = not isOpen() and CLOSED
    or (tonumber(redis.call('HGET', META, 'journalCalls')) or 0) >= tonumber(ARGV[3]) and JOURNAL_FULL
  if not blocked then
    for _, caller in ipairs(request.callers) do prepare(caller) end
  end
  for i, ask in ipairs(request.asks) do
    local caller, stored = request.callers[ask[1]], ARGV[FIRST_HOLD + i - 1]
    if caller.loaded then
      local hold = cjson.decode(stored)
      local verdict, goes = judge(caller, hold, ask[2], ask[3], request.shares[ask[4]], ask[5])
      verdicts[i] = verdict
      if goes then placed[#placed + 1], placed[#placed + 2] = hold[1], stored end
    else
      verdicts[i] = blocked or STALE
    end
  end
  if #placed > 0 then redis.call('HSET', holds, unpack(placed)) end
  return verdicts
end

if ARGV[4] ~= '' then settle() end
local verdicts = #ARGV >= FIRST_HOLD and admit() or {}
redis.call('HSET', gateway, 'turn', ARGV[2])
saveScopes()
savePools()
return { verdicts, now, tonumber(booked) or 0 }
