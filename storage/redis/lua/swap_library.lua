-- Makes a snapshot the organisation's library, and starts the grace period of the one that it replaces.
local spare = key('library-snapshots', 'spare')
local replaced = redis.call('GETSET', key('library', args.org), args.name)
if replaced then redis.call('ZADD', spare, args.now, replaced) end
redis.call('ZREM', spare, args.name)
