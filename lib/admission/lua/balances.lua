-- Included after spends.lua. A balance is [scope, ledger sequence number, amount, changes, spends].
-- Sequence numbers only grow, so a late writer cannot bring back an old balance.
-- Returns the scope and sequence number of each balance that Redis already has a later one for.
local function setBalances(balances)
  local later = {}
  for _, balance in ipairs(balances) do
    local key, given = stateKey(balance[1]), tonumber(balance[2])
    local seq = tonumber(redis.call('HGET', key, 'seq')) or -1
    if given >= seq then
      redis.call('HSET', key, 'seq', balance[2], 'booked', balance[3], 'changes', balance[4])
    else
      later[#later + 1] = { balance[1], seq }
    end
    setSpends(balance[5], given)
  end
  saveSpends()
  return later
end
