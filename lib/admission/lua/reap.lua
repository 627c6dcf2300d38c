-- Frees the holds and slots of gateways whose lease has ended, and journals their calls as lost.
-- ARGV: lease in ms, and the id of a gateway that is leaving (empty for a worker). Returns the calls lost.

local BACKGROUND = 17

local leaseMs, dead = tonumber(ARGV[1]), { ARGV[2] }
if ARGV[2] == '' then
  keepEpoch(leaseMs)
  if now - tonumber(redis.call('HGET', META, 'backSince')) < leaseMs then return 0 end
  dead = redis.call('ZRANGE', LEASES, '-inf', now, 'BYSCORE')
end

local lost = 0
for _, id in ipairs(dead) do
  local holds = redis.call('HVALS', holdsKey(id))
  if #holds > 0 then
    local entry = redis.call('XADD', JOURNAL, '*', 'parcel', '{"lost":[' .. table.concat(holds, ',') .. ']}')
    redis.call('HSET', RECEIPTS, entry, '{"calls":' .. #holds .. ',"unbooked":{}}')
    redis.call('HINCRBY', META, 'journalCalls', #holds)
    for _, stored in ipairs(holds) do
      local hold = cjson.decode(stored)
      countHold(hold, -1)
      -- Its provider may work on, so it stays held, without its attempt's number, until a worker has seen its row.
      if hold[BACKGROUND] then placeHold(holdsKey(DURABLE), (string.gsub(stored, '^(%["[^".]+)%.%d+', '%1'))) end
    end
  end
  redis.call('DEL', holdsKey(id), gatewayKey(id))
  redis.call('ZREM', LEASES, id)
  lost = lost + #holds
end

saveScopes()
return lost
