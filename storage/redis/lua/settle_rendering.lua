-- Ends a rendering with its `blobs`, or with the error in `values`.
-- Returns false if the job's files have been given up, so that the worker deletes those that it has added.
local rendering, job = load(args.id), load(args.job)
local ended = job and (job.parent and load(job.parent) or job).ended -- a document is kept as long as its batch
local kept = job and (not ended or tonumber(ended) > tonumber(redis.call('ZSCORE', key('swept'), job.org) or 0))
if not held(rendering) then return kept end

if redis.call('ZREM', LEASES, args.id) == 0 then leave_line(rendering) end
redis.call('SREM', key('unfinished', rendering.org, rendering.owner), args.id)
redis.call('DEL', record(args.id), 'arq:job:' .. args.id, 'arq:retry:' .. args.id)
if args.values.error_code then
  write(record(args.id), args.values)
  redis.call('PEXPIRE', record(args.id), args.failure_kept_for)
elseif kept then
  write(key('rendered', job.id), args.blobs)
end
redis.call('PUBLISH', EVENTS, args.id)
return kept
