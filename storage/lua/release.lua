-- Hands a job back, in its old place in the queue. The lock doubles as the delay.
local job = load(args.id)
if not held(job) then return false end
write(key('job', job.id), args.values)
move(job, 'queued', args.stage)
if args.delay > 0 then
  redis.call('SET', 'arq:in-progress:' .. job.id, 1, 'PX', args.delay)
else
  redis.call('DEL', 'arq:in-progress:' .. job.id)
  redis.call('PUBLISH', EVENTS, 'queued')
end
return true
