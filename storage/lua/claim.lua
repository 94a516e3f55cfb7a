-- Takes the first queued job that no worker holds. A dead worker's lock runs out by itself.
for start = 0, math.huge, 50 do
  local entries = redis.call('ZRANGE', QUEUE, start, start + 49, 'WITHSCORES')
  if #entries == 0 then return false end
  for n = 1, #entries, 2 do
    local id, turn = entries[n], tonumber(entries[n + 1])
    local wanted = not args.owner or redis.call('HGET', key('job', id), 'owner') == args.owner
    if wanted and redis.call('SET', 'arq:in-progress:' .. id, 1, 'NX', 'PX', args.lease) then
      local job, record = load(id), key('job', id)
      if turn > tonumber(redis.call('HGET', key('turns'), '') or 0) then
        redis.call('HSET', key('turns'), '', turn)
      end
      if job.status == 'running' then redis.call('HINCRBY', record, 'abandoned', 1) end
      redis.call('HINCRBY', record, 'attempt', 1)
      redis.call('HSET', record, 'started', args.now)
      move(job, 'running', 'starting')
      return redis.call('HGETALL', record)
    end
  end
end
