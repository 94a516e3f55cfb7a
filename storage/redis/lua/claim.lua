-- Takes the next job for a worker. Returns whether more are waiting, and if it got one, its record and call.
-- `parsers` counts what each organisation, and each "organisation owner", has of this worker's parsers.
-- `passed_over` names those that may start nothing here for now.
for _, id in ipairs(redis.call('ZREVRANGEBYSCORE', LEASES, redis_time(), '-inf')) do
  redis.call('ZREM', LEASES, id)
  local job = load(id)
  if job then line_up(job, 'LPUSH') end
end

-- Of the names in a line that `can_start`, the first that has the fewest parsers.
local function next_in(line, prefix, can_start)
  local chosen, fewest = nil, math.huge
  for _, name in ipairs(redis.call('LRANGE', line, 0, -1)) do
    local parsers = args.parsers[prefix .. name] or 0
    if parsers < fewest and not args.passed_over[prefix .. name] and can_start(name) then
      chosen, fewest = name, parsers
      if parsers == 0 then break end
    end
  end
  return chosen
end

local function next_owner(org)
  return next_in(key('waiting', org), org .. ' ', function(owner) return owner == (args.owner or owner) end)
end

local function to_the_back(line, name)
  if redis.call('LINDEX', line, -1) ~= name and redis.call('LREM', line, 1, name) == 1 then
    redis.call('RPUSH', line, name)
  end
end

local org = next_in(WAITING, '', next_owner)
if not org then return {redis.call('EXISTS', WAITING)} end
local owner = next_owner(org)
local group = redis.call('LINDEX', key('waiting', org, owner), 0)
local job = load(redis.call('LINDEX', key('waiting', org, owner, group), 0))
lease(job, args.lease)
to_the_back(key('waiting', org, owner), group)
to_the_back(key('waiting', org), owner)
to_the_back(WAITING, org)

local name = record(job.id)
if job.status == 'running' and job.attempt then redis.call('HINCRBY', name, 'abandoned', 1) end
redis.call('HSET', name, 'attempt', (job.attempt or 0) + 1)
redis.call(job.documents and 'HSETNX' or 'HSET', name, 'started', args.now)
move(job, 'running', job.dispatched and 'collecting the results' or 'starting')
if job.parent and redis.call('HSETNX', record(job.parent), 'started', args.now) == 1 then
  advance(load(job.parent))
end
return {redis.call('EXISTS', WAITING), redis.call('HGETALL', name), redis.call('GET', 'arq:job:' .. job.id)}
