-- Anyone may register, so the clients that never got a token are bounded: the oldest makes room.
local unused = key('oauth', 'unused-clients')
redis.call('SET', key('oauth', 'client', args.client), args.record, 'EX', args.lifetime)
redis.call('ZADD', unused, args.now, args.client)
redis.call('EXPIRE', unused, args.lifetime)
if redis.call('ZCARD', unused) > args.limit then
  redis.call('DEL', key('oauth', 'client', redis.call('ZPOPMIN', unused)[1]))
end
