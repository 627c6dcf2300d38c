-- After booking commits: sets the booked balances, clears what the parcels left unbooked, and drops them.
-- ARGV: the epoch in which they were read, their journal ids in order, the balances.
-- Returns what setBalances does.

local balances = cjson.decode(ARGV[3])
-- Journal ids from another epoch may name other parcels.
if redis.call('HGET', META, 'epoch') ~= ARGV[1] then return setBalances(balances) end

local ids = cjson.decode(ARGV[2])
local calls, cleared, lastParcels = 0, {}, {}
for _, stored in ipairs(redis.call('HMGET', RECEIPTS, unpack(ids))) do
  if stored then
    local receipt = cjson.decode(stored)
    calls = calls + receipt.calls
    for name, amount in pairs(receipt.unbooked) do cleared[name] = (cleared[name] or 0) + amount end
    for name, amount in pairs(receipt.spent or {}) do addToSpend(name, 'unbooked', -amount) end
    for i = 1, #(receipt.objects or {}), 2 do redis.call('HDEL', OBJECTS, receipt.objects[i]) end
    if receipt.gateway then lastParcels[receipt.gateway] = receipt.parcel end
  end
end

-- Deleting comes first: a Redis that is out of memory allows that, and then the rest of the script.
redis.call('HDEL', RECEIPTS, unpack(ids))
redis.call('XDEL', JOURNAL, unpack(ids))
redis.call('HINCRBY', META, 'journalCalls', string.format('%d', -calls))
for name, amount in pairs(cleared) do
  redis.call('HINCRBY', stateKey(name), 'unbooked', string.format('%d', -amount))
end
for id, parcel in pairs(lastParcels) do
  if redis.call('EXISTS', gatewayKey(id)) == 1 then redis.call('HSET', gatewayKey(id), 'booked', parcel) end
end
return setBalances(balances)
