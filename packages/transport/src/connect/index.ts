// Opens a cell's log and view from the settings: on Kafka and Redis, or embedded in this process.
export {
  type Backend,
  cellFolderOf,
  closeBackend,
  isClusterConfigured,
  openClusterBackend,
  openEmbeddedBackend,
} from './backend.ts';
export { openKafkaLog } from './servers.ts';
