-- Included by the scripts that keep in touch. A wiped, restarted, replaced or promoted Redis may have
-- lost writes, so it begins a new epoch, which stays closed until it has been restored.

local function keepEpoch(leaseMs)
  local server = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
  -- A primary that fails over and back keeps its run id. This one is new after each promotion, and else zeros.
  local promotion = string.match(redis.call('INFO', 'replication'), 'master_replid2:0*([1-9a-f]%x*)')
  local meta = redis.call('HMGET', META, 'server', 'epoch', 'seenAt', 'opensAt', 'promotion')
  local epoch = meta[2]
  if meta[1] ~= server or (promotion and promotion ~= meta[5]) then
    epoch = server .. '-' .. clock[1] .. '-' .. clock[2]
    redis.call('HSET', META, 'server', server, 'promotion', promotion or '', 'epoch', epoch,
      'opensAt', now + min(2000, math.floor(leaseMs / 4)), 'backSince', now)
  elseif now < tonumber(meta[3]) then
    -- The clock was set back, which must neither close admission nor put off reaping for as long.
    redis.call('HSET', META, 'opensAt', meta[4] - (meta[3] - now), 'backSince', now)
  elseif now - tonumber(meta[3]) > leaseMs / 3 then
    -- Nobody has been in touch, so nobody could renew a lease either.
    redis.call('HSET', META, 'backSince', now)
  end
  redis.call('HSET', META, 'seenAt', now)
  return epoch
end
