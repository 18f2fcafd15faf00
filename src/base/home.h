/* The files by which clients find the server that owns a home. */
#pragma once

#define HOME_SOCKET "hacoo.sock"
#define HOME_DATABASE "state.db"
#define HOME_KEPT "kept" /* copies of what tools have read */
#define HOME_PDKS "pdks" /* the kits that were added */
#define HOME_SNAPSHOTS "snapshots"
#define HOME_SERVER_LOG "logs/server.log" /* of a private server */
#define HOME_LOCK "server.lock"
/* {pid, started, hostname, private, host, port, http_port, url, pin}, written when the server is
 * ready. It stays for as long as tools may be running. */
#define HOME_SERVER_RECORD "server.json"
