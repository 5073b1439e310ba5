import { AGENT_PACKAGE, type Setup } from '@/lib/protocol/http';

export interface Target extends Setup {
  /** This server's address, ending in a slash. */
  url: URL;
  token: string;
  /** Letters, digits, dots, dashes and underscores only. */
  service: string;
}

export function shellWord(text: string): string {
  return /^[\w:/@.-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The recipes that start by installing the agent. */
export const NEED_AGENT: readonly string[] = ['Node.js', 'Log files'];

export function installAgent(url: URL): string {
  return `curl -fO ${shellWord(url.href + AGENT_PACKAGE)} && npm install ./${AGENT_PACKAGE}`;
}

const json = JSON.stringify;

function php({ redis, key, service }: Target): string {
  if (!redis.startsWith('redis://'))
    return '// Connect to the master as your other PHP code does, then LPUSH JSON to the list.';
  const { hostname, port, username, password, pathname } = new URL(redis);
  const db = Number(pathname.slice(1));
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const credentials = [username || 'default', password].map(decodeURIComponent).map(quoted);
  return `$redis = new Redis();
$redis->connect(${quoted(hostname)}, ${port || 6379});${password ? `\n$redis->auth([${credentials.join(', ')}]);` : ''}${db ? `\n$redis->select(${db});` : ''}
$redis->lPush(${quoted(key)}, json_encode(['level' => 'info', 'message' => 'hello', 'service' => '${service}', 'host' => gethostname()]));`;
}

export const RECIPES: Record<string, (target: Target) => string> = {
  curl: ({ url, token, service }) => `curl ${shellWord(`${url}api/ingest?service=${service}`)} \\
  -H 'Authorization: Bearer ${token}' \\
  --data-binary '{"level":"info","message":"hello"}'`,

  'Node.js': ({ redis, key, service }) => `import { createAgent } from 'redtail-agent';

const log = createAgent({ redis: ${json(redis)}, key: ${json(key)}, service: '${service}' });
log.info('hello');`,

  'Log files': ({ redis, key, service }) => `npx --no redtail-agent '/var/log/${service}/*.log' \\
  --redis ${shellWord(redis)} --key ${shellWord(key)} --service ${service}`,

  OpenTelemetry: ({ url, token, service }) => `export OTEL_SERVICE_NAME=${service}
export OTEL_LOGS_EXPORTER=otlp
export OTEL_EXPORTER_OTLP_LOGS_PROTOCOL=http/protobuf
export OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=${shellWord(`${url}v1/logs`)}
export OTEL_EXPORTER_OTLP_LOGS_HEADERS='Authorization=Bearer%20${token}'`,

  Syslog: ({ syslogPort, url, service }) =>
    `${syslogPort ? '' : '# First start the server with --syslog 5514\n'}logger --server ${url.hostname} --port ${syslogPort ?? 5514} --tag ${service} hello`,

  PHP: php,

  Python: ({ url, token, service }) => `import json, urllib.request

event = {"level": "info", "message": "hello", "service": "${service}"}
headers = {"Authorization": "Bearer ${token}"}
urllib.request.urlopen(urllib.request.Request(${json(`${url}api/ingest`)}, json.dumps(event).encode(), headers))`,

  Vector: ({ url, token, service }) => `sinks:
  redtail:
    type: http
    inputs: ["*"]
    uri: ${url}api/ingest?service=${service}
    compression: gzip
    encoding: { codec: json }
    auth: { strategy: bearer, token: ${token} }`,

  'Fluent Bit': ({ url, token, service }) => `[OUTPUT]
    Name    http
    Match   *
    Host    ${url.hostname}
    Port    ${url.port || (url.protocol === 'https:' ? 443 : 80)}
    tls     ${url.protocol === 'https:' ? 'on' : 'off'}
    URI     ${url.pathname}api/ingest?service=${service}
    Format  json_lines
    Header  Authorization Bearer ${token}`,
};
