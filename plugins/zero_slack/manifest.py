"""The app manifests that the person pastes. The second holds the first, so one app does both."""

_USER_SCOPES = """\
    user: [channels:history, channels:read, groups:history, groups:read, users:read, chat:write,
      files:read, search:read, im:history, mpim:history]"""
_SETTINGS = """\
settings:
  token_rotation_enabled: false
  socket_mode_enabled: true
  event_subscriptions:
    user_events: [message.channels, message.groups]"""
BOT_SCOPES = ("chat:write", "im:write", "im:history", "users:read", "commands")

FOR_FOLLOWS = f"""\
display_information: {{name: Zero Hub}}
oauth_config:
  scopes:
{_USER_SCOPES}
{_SETTINGS}"""

WITH_BOT = f"""\
display_information: {{name: Zero Hub}}
features:
  bot_user: {{display_name: Zero}}
  app_home: {{messages_tab_enabled: true, messages_tab_read_only_enabled: false}}
  slash_commands:
    - {{command: /board, description: What each task is doing}}
    - {{command: /summary, description: What happened while you were away}}
oauth_config:
  scopes:
    bot: [{", ".join(BOT_SCOPES)}]
{_USER_SCOPES}
{_SETTINGS}
    bot_events: [message.im]
  interactivity: {{is_enabled: true}}"""
