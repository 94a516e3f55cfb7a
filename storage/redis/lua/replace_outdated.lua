-- Gives a job of format version 1 its new artefacts. The first to bring some wins, and may send them twice.
local job = load(args.id)
if not job then return false end
if job.outdated then
  write(key('job', job.id), args.values)
  redis.call('HDEL', key('job', job.id), 'outdated')
  return true
end
return job['artefacts:report:blob'] == args.values['artefacts:report:blob']
