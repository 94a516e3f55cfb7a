-- Gives an upload address to one sender at a time, and keeps the job from expiring while that one sends.
local holder = key('uploading', args.id, args.input)
if redis.call('HEXISTS', key('job', args.id), 'awaited:' .. args.input .. ':token') == 0 then return false end
if (redis.call('GET', holder) or args.sender) ~= args.sender then return false end
redis.call('SET', holder, args.sender, 'PX', args.lease)
redis.call('ZADD', key('uploads'), 'XX', 'GT', args.now + args.lease, args.id)
return true
