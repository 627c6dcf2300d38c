-- Brings Redis in step with a gateway: starts its lease and places the holds of its running calls.
-- ARGV: gateway id, turn, lease in ms, a JSON list of its holds.
-- Returns the epoch, the last parcel that Redis has from it, and the holds that it no longer claims.

local gateway, holds, leaseMs = gatewayKey(ARGV[1]), holdsKey(ARGV[1]), tonumber(ARGV[3])
if tonumber(ARGV[2]) <= (tonumber(redis.call('HGET', gateway, 'turn')) or 0) then
  return redis.error_reply('a later turn has already been taken')
end

local epoch = keepEpoch(leaseMs)
redis.call('HSET', gateway, 'turn', ARGV[2])
redis.call('ZADD', LEASES, now + leaseMs, ARGV[1])

local claimed, unclaimed = {}, {}
for _, stored in ipairs(cjson.decode(ARGV[4])) do
  claimed[stored] = true
  placeHold(holds, stored)
end
for _, stored in ipairs(redis.call('HVALS', holds)) do
  if not claimed[stored] then unclaimed[#unclaimed + 1] = stored end
end

saveScopes()
return { epoch, tonumber(redis.call('HGET', gateway, 'parcel')) or 0, unclaimed }
