/* What a tool's processes ask their keeper about paths (see broker.h). The library that is
 * preloaded into them is built from this file too, so it uses nothing but the C library. */
#pragma once

#include <stdint.h>

/* Names the folder with the two FIFOs. The keeper listens at the first during a call that it
 * records or replays. An asker locks the second while it waits. */
#define BROKER_VARIABLE "HACOO_BROKER"
#define BROKER_QUESTIONS "questions"
#define BROKER_REPLIES "replies"
/* What follows this in a folder's path is the path of the folder that it stands in for. */
#define BROKER_STAND_IN "/.hacoo-stand-in"

/* Names the launcher (see preload/launcher/main.c). The library has the same path and an ending. */
#define LAUNCHER_VARIABLE "HACOO_READS"
#define LAUNCHER_NAME "hacoo-reads"
#define LIBRARY_ENDING ".so"
/* Is set for a program on whose behalf the launcher asks. */
#define SUPERVISED_VARIABLE "HACOO_SUPERVISED"

enum question {
    ASK_READ,
    ASK_REAL_PATH,
    ASK_LINK,
    ASK_STATUS,
    ASK_OWN_STATUS,  /* of a link itself */
    ASK_FOLDER,      /* to list it */
    TELL_RUNS,       /* the kernel is about to read it as a program */
    TELL_UNFOLLOWED, /* it is a program that will read without asking */
    TELL_WROTE,      /* it has opened the path for writing */
    TELL_REMOVED,    /* or renamed something from or to it */
    TELL_MADE,       /* a folder or a link */
};

/* Small enough for a FIFO to carry it in one piece. */
struct note {
    uint64_t serial; /* a reply repeats it */
    int32_t question;
    int32_t error;   /* in a reply: the errno to fail with */
    uint32_t mode;   /* in a reply: the permissions that the file had */
    char path[4000]; /* absolute; in a reply, the one to use instead, or "" */
};
