// Package jsengine runs untrusted JavaScript in QuickJS, compiled to WebAssembly, under wazero.
//
// An [Engine] boots QuickJS once, with the caller's prelude, and keeps the resulting memory as an
// image. Each [VM] starts as a copy of that image, so nothing of one is visible to the next.
//
// # The prelude
//
// [Options.Prelude] is a script whose last expression is a function. The engine calls it once,
// while it builds the image, with an object of services, and it returns an object of entry
// points for [VM.Call] and [VM.Run]:
//
//	(function (engine) {
//		globalThis.greet = (name) => engine.host(1, name);
//		return { start(main) { main().then((value) => engine.host(2, value)); } };
//	})
//
// The services, whose types are in engine.d.ts:
//
//   - engine.host(op, ...args) calls the VM's [Host] and returns its result. There is no host while
//     the image is built.
//   - engine.serialize(value) is [Value.JSON] as a string, or undefined.
//   - engine.scriptStack() returns the script's own calls as a stack trace, far faster than an Error.
//   - engine.unhandled() returns, and forgets, the reasons of the rejected promises that have no
//     handler yet, oldest first and at most 100.
//
// Stack traces name the prelude "prelude", the engine's own JavaScript "platform", and the source
// given to [VM.Compile] [ScriptName], as in "at f (script:3:14)".
//
// # The platform
//
// Scripts have ECMAScript, URL, URLSearchParams, TextEncoder, TextDecoder, atob, btoa,
// structuredClone, queueMicrotask, performance.now, crypto.randomUUID and crypto.getRandomValues.
// JSON.parse reads an integer beyond 2^53 as a BigInt and JSON.stringify writes one as its digits.
// JSON.parse of a plain object or an array, which is parsed already, returns it.
// Console, timers and everything else are the prelude's to give.
package jsengine
