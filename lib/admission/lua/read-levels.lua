-- For the pages that show a tenant's limits. Writes nothing.
-- ARGV: the scope's name and its six limits in force. Returns what is used of each bucket, then the slots in use.

local fields = redis.call('HMGET', stateKey(ARGV[1]), 'buckets', 'slots')
local buckets = loadBuckets(fields[1])
-- A changed limit reaches the stored buckets only with the next call.
setLimits(buckets, cjson.decode(ARGV[2]), 6)

local levels = {}
for i = 1, 6 do levels[i] = ceil(buckets[USED + i] - ROUNDING) end
levels[7] = tonumber(fields[2]) or 0
return levels
