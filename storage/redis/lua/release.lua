-- Hands a job back, to the front of its owner's line. A lease that nobody renews serves as the delay.
local job = load(args.id)
if not held(job) then return false end
write(record(job.id), args.values)
move(job, 'queued', args.stage)
lease(job, args.delay)
if args.delay == 0 then redis.call('PUBLISH', EVENTS, 'queued') end
return true
