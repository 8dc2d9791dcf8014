/** The providers and workloads that the gateway at the URL lists. */
export async function served(url: string): Promise<unknown> {
  const list = async (name: string): Promise<unknown> => (await fetch(`${url}/v1/${name}`)).json();
  return { providers: await list('providers'), workloads: await list('workloads') };
}
