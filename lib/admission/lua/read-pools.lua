-- For the capacity page. Returns, for each bucket that has a limit: its pool, index, limit, use and source.

local rows = {}
for _, name in ipairs(redis.call('SMEMBERS', POOLS)) do
  local pool = poolNamed(name)
  if redis.call('EXISTS', pool.key) == 0 then redis.call('SREM', POOLS, name) end
  for i = 1, 7 do
    local limit = pool.buckets[i]
    if limit > 0 then
      rows[#rows + 1] = { name, i, limit, ceil(pool.buckets[USED + i]), string.sub(pool.state.sources, i, i) }
    end
  end
end
return rows
