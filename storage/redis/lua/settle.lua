-- Ends a job, once, and returns the status that it then has.
local job = load(args.id)
if not job then return false end
if job.ended or (args.attempt and not held(job)) then return job.status end
if args.only_if and job.status ~= args.only_if then return job.status end

local arrived = job['inputs:document'] and job.status ~= 'awaiting_upload'
if args.refund or not arrived then
  refund(job, job.paid)
  args.values.refunded = 'true'
end
write(key('job', job.id), args.values)
redis.call('HSET', key('job', job.id), 'ended', args.now)
move(job, args.status, args.stage)
if redis.call('ZREM', LEASES, job.id) == 0 then leave_line(job) end
redis.call('ZREM', key('uploads'), job.id)
redis.call('DEL', 'arq:job:' .. job.id, 'arq:retry:' .. job.id)
redis.call('SREM', key('unfinished', job.org, job.owner), job.id)
redis.call('ZADD', key('ended', job.org), args.now, job.id)
count(job, 'failures', args.status == 'failed' and 1 or 0)
count(job, 'milliseconds', job.started and math.max(args.now - job.started, 0) or 0)
count(job, 'pages', tonumber(args.values.pages or 0))
redis.call('PUBLISH', EVENTS, job.id)
return args.status
