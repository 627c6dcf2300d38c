-- Reads a key's or signing key's document, a tenant's and the catalog, as of one moment.
-- ARGV: the key's document name, the prefix of tenants' names, the catalog's name, its version in the gateway,
-- and the tenant's id, or '' for the key's own tenant.
-- Returns nil while closed, only the key if there is no tenant to look for, and the catalog only if that
-- version is out of date.

if not isOpen() then return nil end
local key = redis.call('HGET', DOCUMENTS, ARGV[1])
local tenant = ARGV[5] ~= '' and ARGV[5] or key and cjson.decode(key).tenant
if not tenant then return { key } end

local found = { key, redis.call('HGET', DOCUMENTS, ARGV[2] .. tenant) }
if redis.call('HGET', VERSIONS, ARGV[3]) ~= ARGV[4] then found[3] = redis.call('HGET', DOCUMENTS, ARGV[3]) end
return found
