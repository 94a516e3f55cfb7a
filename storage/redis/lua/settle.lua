-- Ends a job, once, and returns the status that it then has.
local job = load(args.id)
if not job then return false end
if job.ended or (args.attempt and not held(job)) then return job.status end
if args.only_if and job.status ~= args.only_if then return job.status end

finish(job, args.status, args.stage, args.values, args.refund)
return args.status
