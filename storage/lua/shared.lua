-- Every script takes one JSON argument, and returns before its first write if it is to change nothing.
local args = cjson.decode(ARGV[1])
local EVENTS, QUEUE = 'apostil:events', 'apostil:queue'

local function key(...)
  return 'apostil:' .. table.concat({...}, ':')
end

local function count(who, metric, amount)
  if amount ~= 0 then
    local field = table.concat({who.pipeline, who.channel, metric, who.owner}, '|')
    redis.call('HINCRBY', key('usage', who.org, args.day), field, string.format('%d', amount))
  end
end

-- Takes one credit and one call of the day's quota, or names the allowance that is used up.
local function charge(who)
  local org, today = key('org', who.org), key('calls', who.org, args.day)
  local credits, quota = unpack(redis.call('HMGET', org, 'credits', 'jobs_per_day'))
  if credits and tonumber(credits) < 1 then return 'credits' end
  if quota and tonumber(redis.call('GET', today) or 0) >= tonumber(quota) then return 'daily' end
  if credits then redis.call('HINCRBY', org, 'credits', -1) end
  redis.call('INCR', today)
  redis.call('EXPIRE', today, 172800)
  count(who, 'calls', 1)
end

local function write(name, values)
  local flat = {}
  for field, value in pairs(values) do
    flat[#flat + 1] = field
    flat[#flat + 1] = value
  end
  if #flat > 0 then redis.call('HSET', name, unpack(flat)) end
end

local function load(id)
  local flat, job = redis.call('HGETALL', key('job', id)), {}
  for n = 1, #flat, 2 do job[flat[n]] = flat[n + 1] end
  return job.id and job
end

local function move(job, status, stage)
  redis.call('ZREM', key('jobs', job.org, 'status', job.status), job.id)
  redis.call('ZADD', key('jobs', job.org, 'status', status), job.created, job.id)
  redis.call('HSET', key('job', job.id), 'status', status, 'stage', stage)
  job.status = status
end

-- Fair queuing: an organisation's next job stands one turn after its last, or after the turn being served.
local function enqueue(job)
  local served, last = unpack(redis.call('HMGET', key('turns'), '', job.org))
  local turn = math.max(tonumber(served or 0), tonumber(last or 0)) + 1
  redis.call('HSET', key('turns'), job.org, turn)
  redis.call('SET', 'arq:job:' .. job.id, args.call)
  redis.call('ZADD', QUEUE, turn, job.id)
  move(job, 'queued', 'waiting for a worker')
  redis.call('PUBLISH', EVENTS, 'queued')
end

-- Writes a job's record, and enters the job in every index that its status calls for.
local function enter(job)
  write(key('job', job.id), job)
  if job.idempotency then redis.call('SET', key('idempotency', job.idempotency), job.id) end
  redis.call('ZADD', key('jobs', job.org), job.created, job.id)
  redis.call('ZADD', key('jobs', job.org, 'pipeline', job.pipeline), job.created, job.id)
  redis.call('ZADD', key('jobs', job.org, 'owner', job.owner), job.created, job.id)
  if job.ended then
    redis.call('ZADD', key('ended', job.org), job.ended, job.id)
    return move(job, job.status, job.stage)
  end
  redis.call('SADD', key('unfinished', job.org, job.owner), job.id)
  if job.status ~= 'awaiting_upload' then return enqueue(job) end
  redis.call('ZADD', key('uploads'), job.upload_by, job.id)
  move(job, job.status, job.stage)
end

-- Only the latest attempt at a job that still runs may write to it.
local function held(job)
  return job and job.status == 'running' and tonumber(job.attempt) == args.attempt
end
