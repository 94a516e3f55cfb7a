-- Every script takes one JSON argument, and returns before its first write if it is to change nothing.
local args = cjson.decode(ARGV[1])
local EVENTS, WAITING, LEASES = 'apostil:job-events', 'apostil:waiting', 'apostil:leases'

local function key(...)
  return 'apostil:' .. table.concat({...}, ':')
end

local function count(who, metric, amount)
  if amount ~= 0 then
    local field = table.concat({who.pipeline, who.channel, metric, who.owner}, '|')
    redis.call('HINCRBY', key('usage', who.org, args.day), field, string.format('%d', amount))
  end
end

-- Takes one credit and one call of the day's quota. Returns 'paid', 'free' where credits are unlimited,
-- or the allowance that is used up.
local function charge(who)
  local org, today = key('org', who.org), key('calls', who.org, args.day)
  local credits, quota = unpack(redis.call('HMGET', org, 'credits', 'jobs_per_day'))
  if credits and tonumber(credits) < 1 then return 'credits' end
  if quota and tonumber(redis.call('GET', today) or 0) >= tonumber(quota) then return 'daily' end
  if credits then redis.call('HINCRBY', org, 'credits', -1) end
  redis.call('INCR', today)
  redis.call('EXPIRE', today, 172800)
  count(who, 'calls', 1)
  return credits and 'paid' or 'free'
end

local function refund(who, paid)
  local org = key('org', who.org)
  if paid and redis.call('HEXISTS', org, 'credits') == 1 then redis.call('HINCRBY', org, 'credits', 1) end
  count(who, 'refunds', 1)
end

local function write(name, values)
  local flat = {}
  for field, value in pairs(values) do
    flat[#flat + 1] = field
    flat[#flat + 1] = value
  end
  if #flat > 0 then redis.call('HSET', name, unpack(flat)) end
end

-- The queue holds jobs and renderings. A rendering has the fields of a job that the queue needs.
local function is_rendering(id)
  return string.sub(id, 1, 10) == 'rendering_'
end

local function record(id)
  return key(is_rendering(id) and 'rendering' or 'job', id)
end

local function load(id)
  local flat, job = redis.call('HGETALL', record(id)), {}
  for n = 1, #flat, 2 do job[flat[n]] = flat[n + 1] end
  return job.id and job
end

local function move(job, status, stage)
  if not is_rendering(job.id) then
    redis.call('ZREM', key('jobs', job.org, 'status', job.status), job.id)
    redis.call('ZADD', key('jobs', job.org, 'status', status), job.created, job.id)
  end
  redis.call('HSET', record(job.id), 'status', status, 'stage', stage)
  job.status = status
end

-- The queue is three levels of lists, which we call lines. None is ever empty.
--   waiting            the organisations that have jobs waiting, in the order of their turns
--   waiting:ORG        that organisation's owners, likewise
--   waiting:ORG:OWNER  that owner's jobs
-- A job that is queued or running is either in its line or in `leases`, scored by when it returns to the line.
local function line_up(job, push)
  if redis.call(push, key('waiting', job.org, job.owner), job.id) == 1
    and redis.call('RPUSH', key('waiting', job.org), job.owner) == 1 then
    redis.call('RPUSH', WAITING, job.org)
  end
end

local function leave_line(job)
  local jobs, owners = key('waiting', job.org, job.owner), key('waiting', job.org)
  if redis.call('LREM', jobs, 1, job.id) == 0 or redis.call('EXISTS', jobs) == 1 then return end
  redis.call('LREM', owners, 1, job.owner)
  if redis.call('EXISTS', owners) == 0 then redis.call('LREM', WAITING, 1, job.org) end
end

-- Leases go by Redis's clock, so that a worker whose own is fast takes no job from the others.
local function redis_time()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function lease(job, milliseconds)
  if redis.call('ZADD', LEASES, redis_time() + milliseconds, job.id) == 1 then leave_line(job) end
end

local function enqueue(job, push)
  redis.call('SET', 'arq:job:' .. job.id, args.call)
  line_up(job, push or 'RPUSH')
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
