-- Included where budgets' spends change. Like a balance, a spend is kept in three parts: booked (with the
-- ledger sequence number that it is from), unbooked and held. One that is absent is zero, since admission
-- is closed until every booked spend has been published.

local KEPT_AFTER_PERIOD = 86400000

local loadedSpends, changedSpends = {}, {}

local function spendNamed(name)
  local spend = loadedSpends[name]
  if not spend then
    local hash, field = string.match(name, '^(%S+) (.*)$')
    spend = { key = PREFIX .. 'spends:' .. hash, field = field, seq = -1, booked = 0, unbooked = 0, held = 0 }
    local packed = redis.call('HGET', spend.key, field)
    if packed then
      spend.seq, spend.booked, spend.unbooked, spend.held = cmsgpack.unpack(packed)
    else
      spend.isNew = true
    end
    loadedSpends[name] = spend
  end
  return spend
end

local function addToSpend(name, part, amount)
  local spend = spendNamed(name)
  spend[part] = max(0, spend[part] + amount)
  changedSpends[name] = spend
end

-- `spends` is a flat list of names and amounts, as of the entry numbered `seq`.
local function setSpends(spends, seq)
  for i = 1, #spends, 2 do
    local spend = spendNamed(spends[i])
    if seq >= spend.seq then
      spend.seq, spend.booked = seq, tonumber(spends[i + 1])
      changedSpends[spends[i]] = spend
    end
  end
end

local function saveSpends()
  for _, spend in pairs(changedSpends) do
    if spend.booked + spend.unbooked + spend.held == 0 then
      redis.call('HDEL', spend.key, spend.field)
    else
      redis.call('HSET', spend.key, spend.field, cmsgpack.pack(spend.seq, spend.booked, spend.unbooked, spend.held))
      if spend.isNew then
        redis.call('PEXPIREAT', spend.key, string.format('%d', string.match(spend.key, '%d+$') + KEPT_AFTER_PERIOD))
      end
    end
  end
end
