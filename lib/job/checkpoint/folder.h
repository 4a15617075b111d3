// A checkpoint's folder. A save takes effect atomically, when its manifest is renamed into place.
//
// Before a save, the lock file lists every file that the save may leave behind: the new ones, and
// the old ones that it supersedes. Only listed files are ever removed, and only if the manifest
// does not name them. Only the first rank changes the folder.
#pragma once

#include "job/checkpoint/manifest.h"
#include "support/file.h"

typedef struct checkpoint_folder {
    const char *path;
    vxs_file lock;
    bool is_new;
} checkpoint_folder;

enum { FULL_PATH_SIZE = 4096 };
typedef struct full_path {
    char text[FULL_PATH_SIZE];
} full_path;

// Needs no lock. Refuses a path that is too long for the files within.
vxs_status vxs_checkpoint_folder_open(checkpoint_folder *folder, const char *path);
full_path vxs_checkpoint_path(const checkpoint_folder *folder, const char *name);
bool vxs_checkpoint_exists(const checkpoint_folder *folder);
vxs_status vxs_checkpoint_read(const checkpoint_folder *folder, vxs_arena *arena, manifest *out);
vxs_status vxs_checkpoint_verify(const checkpoint_folder *folder, const stored_file *file);

// Creates the folder if need be. Unlocking removes one that it created and that is still empty.
vxs_status vxs_checkpoint_lock(checkpoint_folder *folder, const vxs_logger *logger);
void vxs_checkpoint_unlock(checkpoint_folder *folder);

// Removes what earlier saves left, except the files of `kept`.
void vxs_checkpoint_sweep(const checkpoint_folder *folder, const manifest *kept);

// Begins a save: names the files of `next`, and makes their subfolder.
vxs_status vxs_checkpoint_begin(const checkpoint_folder *folder, const manifest *current,
                                manifest *next);

// Flushes a written file to the disk, and records its length and checksum.
vxs_status vxs_checkpoint_seal(const checkpoint_folder *folder, stored_file *file);

// Makes `next` the checkpoint, and removes the one before.
vxs_status vxs_checkpoint_commit(const checkpoint_folder *folder, const manifest *next);
