-- One row per session, with the channel of its own source.
SELECT whole.*, source_channels.source_category, source_channels.channel_group
FROM whole_sessions AS whole
INNER JOIN source_channels
  ON source_channels.source = IFNULL(whole.own.source, '')
  AND source_channels.medium = IFNULL(whole.own.medium, '')
  AND source_channels.campaign = IFNULL(whole.own.campaign, '')
