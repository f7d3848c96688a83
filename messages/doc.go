// Package messages defines the values that all of yarnlab shares: the wire protocol between roles, the events of the
// journal, and the types in both (emulated time, ids, resources and reasons).
//
// The protocol's types are generated from protocol.proto, which names the Hadoop counterpart of each message.
// The package imports no other package of yarnlab and does no I/O.
package messages
