/* The link between the server and a keeper: JSON messages, each with a `type`. The keeper dials.
 *
 *   keeper to server
 *     hello     {version, id, secret, fresh}  first on each connection; `fresh` asks for the spec
 *     state     {state, pid, reason, restarted}
 *     progress  {id, text}
 *     result    {id, ...}                     the end of an op
 *     pong
 *   server to keeper
 *     welcome   {spec?}                       `spec.kind` says what the keeper is to be
 *     op        {id, op, ...}                 one at a time, and again after each welcome; see op.h
 *     cancel    {id}
 *     dismiss                                 end everything and hang up
 *     ping
 *
 * A keeper remembers its last result and answers a repeated op with it. That, and the server
 * storing each result before it sends the next op, is all that "exactly once" needs. A keeper that
 * gives up waiting for the server leaves that result in its launch info's `folder`, named by its
 * id.
 *
 * A remote keeper dials a WebSocket at LINK_PATH and shares no folder with the server. Its hello
 * adds its `host`, and the launch info's single-use `credential` to a `secret` of its own making,
 * which counts from then on. Its welcome adds {heartbeat_interval_s, max_bytes}. It ships an op's
 * files before its result:
 *
 *   keeper to server
 *     put       {kind, name, offset, data, last?}  a piece of a "log", "saved", "input" or "kept"
 *     get       {name, offset}                     a piece of a saved state, or of an input by hash
 *     bye       {began?}                           its tool is gone; the last op that it began
 *   server to keeper
 *     moved     {name, size, data?, last?, busy?, error?}  answers either; go on from `size`
 *     stored    {id}                               that result need not be kept any longer
 */
#pragma once

/* Keepers outlive upgrades, so a server must still speak every version that was released. */
#define LINK_VERSION 1
/* Of the adapters that a keeper was installed with. Its hello has it as `edition`, except the
 * first. */
#define LINK_EDITION 2

#define LINK_PATH "/keeper"
#define LINK_PIECE_BYTES (512 << 10)
/* After this long without a byte, either end of a remote link takes it for cut. */
#define LINK_SILENCE_SECONDS(heartbeat_interval) (3 * (heartbeat_interval) + 1)
