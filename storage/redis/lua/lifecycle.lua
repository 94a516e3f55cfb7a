-- How a job begins and ends, and what that does to its batch. Every script has this after shared.lua.

local function awaits_a_file(job)
  for field in pairs(job) do
    if string.sub(field, 1, 8) == 'awaited:' then return true end
  end
  return false
end

-- The ids of a batch's documents are its own, with their number for the last three digits.
local function documents_of(batch)
  local documents = {}
  for number = 1, tonumber(batch.documents or 0) do
    documents[number] = load(string.sub(batch.id, 1, -4) .. string.format('%03d', number))
  end
  return documents
end

-- Moves a batch on after its counts have changed. A worker gets it at most twice: to fetch the files that
-- its documents share, and to collect their results.
local function advance(batch)
  if batch.ended or awaits_a_file(batch) or tonumber(batch.awaited_documents or 0) > 0 then return end
  if not batch.dispatched then
    if batch.status == 'awaiting_upload' then enqueue(batch) end
    return
  end
  local ended, all = tonumber(batch.ended_documents or 0), tonumber(batch.documents)
  move(batch, batch.started and 'running' or 'queued', string.format('%d of %d documents have ended', ended, all))
  redis.call('HSET', record(batch.id), 'progress', string.format('%.3f', 0.95 * ended / all))
  if ended == all then wake_a_worker_for(batch) end
end

-- Tells a document's batch, if it has one, that it has arrived, has ended, or both.
local function tell_batch(job, arrived, ended)
  if not job.parent then return end
  if arrived then redis.call('HINCRBY', record(job.parent), 'awaited_documents', -1) end
  if ended then redis.call('HINCRBY', record(job.parent), 'ended_documents', 1) end
  advance(load(job.parent))
end

-- Writes a job's record, and enters the job in every index that its status calls for.
-- A batch must be entered before its documents.
local function enter(job)
  write(record(job.id), job)
  if job.idempotency then redis.call('SET', key('idempotency', job.idempotency), job.id) end
  if is_listed(job) then
    redis.call('ZADD', key('jobs', job.org), job.created, job.id)
    redis.call('ZADD', key('jobs', job.org, 'pipeline', job.pipeline), job.created, job.id)
    redis.call('ZADD', key('jobs', job.org, 'owner', job.owner), job.created, job.id)
    if job.ended then redis.call('ZADD', key('ended', job.org), job.ended, job.id) end
  end
  if job.ended then return move(job, job.status, job.stage) end
  if not job.documents then redis.call('SADD', key('unfinished', job.org, job.owner), job.id) end
  if awaits_a_file(job) then redis.call('ZADD', key('uploads'), job.upload_by, job.id) end
  if job.status == 'awaiting_upload' then return move(job, job.status, job.stage) end
  if job.dispatched then return advance(job) end
  enqueue(job)
end

local function has_its_files(job)
  return job['inputs:document'] and job.status ~= 'awaiting_upload'
    and not (job.parent and redis.call('HEXISTS', record(job.parent), 'dispatched') == 0)
end

-- Ends a job. A batch costs and counts nothing of its own, and its unfinished documents end as it does.
local function finish(job, status, stage, values, refunded)
  local awaited = job.status == 'awaiting_upload'
  if not job.documents then
    if refunded or not has_its_files(job) then
      refund(job, job.paid)
      redis.call('HSET', record(job.id), 'refunded', 'true')
    end
    count(job, 'failures', status == 'failed' and 1 or 0)
    count(job, 'milliseconds', job.started and math.max(args.now - job.started, 0) or 0)
    count(job, 'pages', tonumber(values.pages or 0))
  end
  write(record(job.id), values)
  redis.call('HSET', record(job.id), 'ended', args.now)
  move(job, status, stage)
  if redis.call('ZREM', LEASES, job.id) == 0 then leave_line(job) end
  redis.call('ZREM', key('uploads'), job.id)
  redis.call('DEL', 'arq:job:' .. job.id, 'arq:retry:' .. job.id)
  redis.call('SREM', key('unfinished', job.org, job.owner), job.id)
  if is_listed(job) then redis.call('ZADD', key('ended', job.org), args.now, job.id) end
  redis.call('PUBLISH', EVENTS, job.id)
  tell_batch(job, awaited, true)
  if job.ended_documents == job.documents then return end
  for _, document in ipairs(documents_of(job)) do
    if not document.ended then finish(document, status, stage, values, refunded) end
  end
end
