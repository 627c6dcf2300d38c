-- Included after buckets.lua and spends.lua. A scope is a tenant, its batches or a key: read once per script, written by saveScopes.

-- Doubles are exact up to 9e15 nano-dollars. Counting at most $4 million of a balance keeps every sum inside.
local MOST_SPENDABLE = 4e15

local loadedScopes = {}

-- `changes` lists times and amounts: an expiry or a renewal counts from its time, before the ledger has it.
local function creditNow(booked, changes)
  local credit = tonumber(booked)
  for at, amount in string.gmatch(changes, '(%d+),(-?%d+)') do
    if tonumber(at) > now then break end
    credit = credit + amount
  end
  return min(credit, MOST_SPENDABLE)
end

local function scopeNamed(name)
  local scope = loadedScopes[name]
  if not scope then
    local fields = redis.call('HMGET', stateKey(name), 'buckets', 'slots', 'held', 'unbooked', 'booked', 'changes')
    scope = {
      buckets = loadBuckets(fields[1]),
      slots = tonumber(fields[2]) or 0,
      held = tonumber(fields[3]) or 0,
      unbooked = tonumber(fields[4]) or 0,
      booked = fields[5] and creditNow(fields[5], fields[6]),
    }
    loadedScopes[name] = scope
  end
  return scope
end

local function saveScopes()
  for name, scope in pairs(loadedScopes) do
    redis.call('HSET', stateKey(name), 'buckets', packBuckets(scope.buckets), 'slots', scope.slots,
      'held', string.format('%d', scope.held), 'unbooked', string.format('%d', scope.unbooked))
  end
  saveSpends()
end

-- A hold is [call id, the scopes whose limits it takes from, amount, input estimate, output estimate, budgets,
-- two details, the tenant that pays, more details]. Each of its budgets is [name of a spend, the most that it may reach].
-- `sign` is 1 to place it and -1 to free it.
local function countHold(hold, sign)
  local names = hold[2]
  for i = 1, #names do
    local scope = scopeNamed(names[i])
    scope.slots = scope.slots + sign
  end
  local payer = scopeNamed(tenantScope(hold[9]))
  payer.held = payer.held + sign * hold[3]
  for _, budget in ipairs(hold[6]) do addToSpend(budget[1], 'held', sign * hold[3]) end
end

-- Does nothing if the hash `holds` has it already.
local function placeHold(holds, stored)
  local hold = cjson.decode(stored)
  if redis.call('HSETNX', holds, hold[1], stored) == 1 then countHold(hold, 1) end
end

-- A release is [call id, then what to add to the buckets' requests, input and output].
local function freeHolds(holds, releases)
  local ids, freed = {}, {}
  for i = 1, #releases do ids[i] = table.remove(releases[i], 1) end
  for i, stored in ipairs(redis.call('HMGET', holds, unpack(ids))) do
    if stored and not freed[stored] then
      freed[stored] = true
      local hold = cjson.decode(stored)
      countHold(hold, -1)
      for _, name in ipairs(hold[2]) do take(scopeNamed(name).buckets, releases[i]) end
    end
  end
  redis.call('HDEL', holds, unpack(ids))
end
