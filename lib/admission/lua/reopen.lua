-- Marks an epoch as published, with the day buckets rebuilt from booked calls.
-- ARGV: the epoch, and a list of { scope, limits, used } for its three day buckets.

if redis.call('HGET', META, 'epoch') ~= ARGV[1] then return 0 end

for _, day in ipairs(cjson.decode(ARGV[2])) do
  local buckets = scopeNamed(day.scope).buckets
  for kind = 1, 3 do
    -- A bucket that survived knows better than the hourly totals do.
    if buckets[3 + kind] == 0 then
      buckets[3 + kind], buckets[USED + 3 + kind] = day.limits[kind], day.used[kind]
    end
  end
end

saveScopes()
redis.call('HSET', META, 'published', ARGV[1])
return 1
