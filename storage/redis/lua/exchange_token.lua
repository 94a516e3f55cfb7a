-- Spends a code or a refresh token on new tokens. Naming its successor makes this safe to send twice.
local grant, spent = key('oauth', 'grant', args.grant), key('oauth', args.kind, args.spent)
if redis.call('EXISTS', grant, spent) < 2 then return false end
redis.call('HSETNX', spent, 'successor', args.issued.refresh)
if redis.call('HGET', spent, 'successor') ~= args.issued.refresh then
  -- Two parties hold it, and there is no telling which is the thief.
  redis.call('DEL', grant)
  return false
end
for kind, digest in pairs(args.issued) do
  redis.call('HSET', key('oauth', kind, digest), 'grant', args.grant)
  redis.call('EXPIRE', key('oauth', kind, digest), args.lifetimes[kind])
end
redis.call('EXPIRE', grant, args.lifetimes.refresh)
redis.call('EXPIRE', key('oauth', 'client', args.client), args.client_lifetime)
redis.call('ZREM', key('oauth', 'unused-clients'), args.client)
if args.user ~= '' then
  local connections = key('oauth', 'connections', args.user)
  redis.call('ZADD', connections, args.now, args.grant)
  redis.call('ZREMRANGEBYSCORE', connections, '-inf', args.now - args.lifetimes.refresh * 1000)
  redis.call('EXPIRE', connections, args.lifetimes.refresh)
end
return true
