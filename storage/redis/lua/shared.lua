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

-- Takes so many credits and calls of the day's quota, or none. Returns 'paid', 'free' where credits are
-- unlimited, or the allowance that is too small.
local function charge(who, calls)
  local org, today = key('org', who.org), key('calls', who.org, args.day)
  local credits, quota = unpack(redis.call('HMGET', org, 'credits', 'jobs_per_day'))
  if credits and tonumber(credits) < calls then return 'credits' end
  if quota and tonumber(redis.call('GET', today) or 0) + calls > tonumber(quota) then return 'daily' end
  if credits then redis.call('HINCRBY', org, 'credits', -calls) end
  redis.call('INCRBY', today, calls)
  redis.call('EXPIRE', today, 172800)
  count(who, 'calls', calls)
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

-- An organisation's lists have a batch, and not its documents.
local function is_listed(job)
  return not (job.parent or is_rendering(job.id))
end

local function move(job, status, stage)
  if is_listed(job) then
    redis.call('ZREM', key('jobs', job.org, 'status', job.status), job.id)
    redis.call('ZADD', key('jobs', job.org, 'status', status), job.created, job.id)
  end
  redis.call('HSET', record(job.id), 'status', status, 'stage', stage)
  job.status = status
end

-- The queue is four levels of lists, which we call lines. None is ever empty.
--   waiting                  the organisations that have jobs waiting, in the order of their turns
--   waiting:ORG              that organisation's owners, likewise
--   waiting:ORG:OWNER        that owner's groups, likewise: each of its batches, and `single` for all else
--   waiting:ORG:OWNER:GROUP  that group's jobs
-- A job that is queued or running is either in its line or in `leases`, scored by when it returns to the line.
-- A batch is in neither while its documents run, and they are in neither before it is dispatched.
local function place_of(job)
  return {'waiting', job.org, job.owner, job.parent or 'single', job.id}
end

local function line_up(job, push)
  local place = place_of(job)
  for level = #place - 1, 1, -1 do
    if redis.call(push, key(unpack(place, 1, level)), place[level + 1]) > 1 then return end
    push = 'RPUSH'
  end
end

local function leave_line(job)
  local place = place_of(job)
  for level = #place - 1, 1, -1 do
    local line = key(unpack(place, 1, level))
    if redis.call('LREM', line, 1, place[level + 1]) == 0 or redis.call('EXISTS', line) == 1 then return end
  end
end

-- Leases go by Redis's clock, so that a worker whose own is fast takes no job from the others.
local function redis_time()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function lease(job, milliseconds)
  if redis.call('ZADD', LEASES, redis_time() + milliseconds, job.id) == 1 then leave_line(job) end
end

local function wake_a_worker_for(job, push)
  redis.call('SET', 'arq:job:' .. job.id, args.call)
  line_up(job, push or 'RPUSH')
  redis.call('PUBLISH', EVENTS, 'queued')
end

local function enqueue(job, push)
  if job.parent and redis.call('HEXISTS', record(job.parent), 'dispatched') == 0 then
    return move(job, 'queued', 'waiting for the files that its batch shares')
  end
  move(job, 'queued', 'waiting for a worker')
  wake_a_worker_for(job, push)
end

-- Only the latest attempt at a job that still runs may write to it.
local function held(job)
  return job and job.status == 'running' and tonumber(job.attempt) == args.attempt
end
