import { FatalError } from '@berth/base';
import { type SettingName, type Settings, settingLabel } from '@berth/base/settings';
import { type TokenSource, tokenFromAwsIam, tokenFromEndpoint, tokenFromFile } from '../kafka/cluster/bearer-tokens.ts';
import type { Sasl } from '../kafka/cluster/connection.ts';

const PASSWORD = ['kafkaUsername', 'kafkaPassword'] as const;
const OAUTH = ['kafkaOauthUrl', 'kafkaOauthScope', 'kafkaOauthTokenFile', 'kafkaOauthExtensions'] as const;
const MSK_REGION = /\.kafka(?:-serverless)?\.([a-z\d-]+)\.amazonaws\.com(?:\.cn)?:/;

/** The login for Kafka. A setting that the mechanism wouldn't use is an error, as whoever set it relies on it. */
export function saslFor(brokers: readonly string[], settings: Settings): Sasl | undefined {
  const mechanism = settings.get('kafkaSasl');
  if (mechanism === 'oauthbearer') return bearerLogin(oauthTokenSource(settings), settings);
  refuse(OAUTH, `needs ${settingLabel('kafkaSasl')} set to oauthbearer`, settings);
  if (mechanism === 'aws-msk-iam') return bearerLogin(awsTokenSource(brokers, settings), settings);
  const [username, password] = PASSWORD.map((name) => settings.get(name));
  if (mechanism && username && password) return { mechanism, username, password };
  if (!(mechanism || username || password)) return undefined;
  throw new FatalError(`${settingLabel('kafkaSasl')}, ${PASSWORD.map(settingLabel).join(' and ')} go together`);
}

function bearerLogin(token: TokenSource, settings: Settings): Sasl {
  const extensions = settings.get('kafkaOauthExtensions');
  return { mechanism: 'oauthbearer', oauthBearerProvider: async () => ({ value: await token(), extensions }) };
}

function oauthTokenSource(settings: Settings): TokenSource {
  const [file, fileLabel] = [settings.get('kafkaOauthTokenFile'), settingLabel('kafkaOauthTokenFile')];
  if (file) {
    refuse([...PASSWORD, 'kafkaOauthUrl', 'kafkaOauthScope'], `is not used with ${fileLabel}`, settings);
    return tokenFromFile(file, fileLabel);
  }
  const [url, scope] = [settings.get('kafkaOauthUrl'), settings.get('kafkaOauthScope')];
  const [clientId, clientSecret] = PASSWORD.map((name) => settings.get(name));
  if (url && clientId && clientSecret) return tokenFromEndpoint({ url, clientId, clientSecret, scope });
  const login = PASSWORD.map(settingLabel).join(' and ');
  throw new FatalError(`oauthbearer needs ${fileLabel}, or else ${settingLabel('kafkaOauthUrl')} with ${login}`);
}

function awsTokenSource(brokers: readonly string[], settings: Settings): TokenSource {
  refuse(PASSWORD, "is not used with aws-msk-iam, which takes AWS's own credentials", settings);
  const region = MSK_REGION.exec(brokers.join())?.[1] ?? process.env.AWS_REGION;
  if (!region) throw new FatalError("aws-msk-iam needs AWS_REGION, because the brokers' names don't show the region");
  return tokenFromAwsIam(region);
}

function refuse(names: readonly SettingName[], reason: string, settings: Settings): void {
  const given = names.find((name) => settings.get(name) !== undefined);
  if (given) throw new FatalError(`${settingLabel(given)} ${reason}`);
}
