-- Notes a credential's new refresh token. Past the limit, the oldest is dropped if it was never used,
-- and its grant then lasts no longer than its access token.
local issued = key('oauth', 'issued', args.client)
local count = redis.call('RPUSH', issued, args.refresh)
redis.call('EXPIRE', issued, args.lifetimes.refresh)
if count <= args.limit then return end
local oldest = key('oauth', 'refresh', redis.call('LPOP', issued))
local grant, successor = unpack(redis.call('HMGET', oldest, 'grant', 'successor'))
if grant and not successor then
  redis.call('DEL', oldest)
  redis.call('EXPIRE', key('oauth', 'grant', grant), args.lifetimes.access)
end
