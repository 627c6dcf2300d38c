-- Keeps in touch, and renews a gateway's lease. ARGV: lease in ms, gateway id (empty for a worker).
-- Returns the epoch, whether it is published, whether it is open, the calls in the journal, and the
-- gateway's last turn and last booked parcel.

local leaseMs = tonumber(ARGV[1])
local epoch = keepEpoch(leaseMs)
redis.call('ZADD', LEASES, 'XX', now + leaseMs, ARGV[2])

local meta = redis.call('HMGET', META, 'published', 'journalCalls')
local gateway = redis.call('HMGET', gatewayKey(ARGV[2]), 'turn', 'booked')
return {
  epoch, meta[1] == epoch and 1 or 0, isOpen() and 1 or 0, tonumber(meta[2]) or 0,
  tonumber(gateway[1]) or 0, tonumber(gateway[2]) or 0,
}
