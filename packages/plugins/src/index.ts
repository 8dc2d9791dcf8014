// Constraints, costs and solvers from an operator's own files, through the interfaces that the built-in ones use.
// Each is guarded, so that one which throws fails the request at hand and not the service.
export { PluginError, reasonForPlugin, unlessPluginFails } from './guards.ts';
export { BadPlugin, loadPlugins, pluginsOf } from './load.ts';
export { NO_PLUGINS, type Plugins } from './plugin.ts';
