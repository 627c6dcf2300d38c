-- Comes before every script. KEYS[1] is the prefix of all keys, and its hash tag keeps them on one primary.
-- It is never a key itself, so a cluster that is moving the slot refuses each script whole, before it starts.

local PREFIX = KEYS[1]
local META = PREFIX .. 'meta'           -- hash: the epoch, and whether admission is open
local VERSIONS = PREFIX .. 'versions'   -- hash: document name -> version
local DOCUMENTS = PREFIX .. 'documents' -- hash: document name -> JSON
local LEASES = PREFIX .. 'leases'       -- sorted set: gateway id by the time its lease ends
local JOURNAL = PREFIX .. 'journal'     -- stream: parcels that wait to be booked
local RECEIPTS = PREFIX .. 'receipts'   -- hash: journal id -> what booking that parcel will clear
local OBJECTS = PREFIX .. 'objects'     -- hash: what the journal's calls have created -> its tenant
local POOLS = PREFIX .. 'pools'         -- set: the names of the pools
local DURABLE = 'durable'               -- in place of a gateway's id, for holds that have no lease

local function gatewayKey(id) return PREFIX .. 'gateway:' .. id end -- hash: turn, parcel, booked
local function holdsKey(id) return PREFIX .. 'holds:' .. id end     -- hash: call id -> hold
local function stateKey(name) return PREFIX .. 'state:' .. name end -- hash: a tenant's or key's buckets and money
local function poolKey(name) return PREFIX .. 'pool:' .. name end   -- hash: a provider's buckets and its tenants' clocks
local function tenantScope(id) return 'tenant:' .. id end

local ceil, max, min = math.ceil, math.max, math.min
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- Open once the configuration is published and gateways have had time to restore what Redis lost.
local function isOpen()
  local meta = redis.call('HMGET', META, 'epoch', 'published', 'opensAt')
  return meta[1] and meta[1] == meta[2] and now >= tonumber(meta[3])
end
