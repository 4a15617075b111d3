/** A checkpoint's folder. Renaming the manifest into place is what replaces a checkpoint.
 *
 *  The lock file lists the files that a save may leave behind, before they exist or lose their
 *  use. Only those are ever removed, and only if the manifest does not name them.
 *
 *  One rank changes the folder. Functions that return int report failures and give an exit status.
 */
#ifndef VOXSLAB_TOOL_CHECKPOINT_FOLDER_H
#define VOXSLAB_TOOL_CHECKPOINT_FOLDER_H

#include "checkpoint_manifest.h"

typedef struct checkpoint_folder {
    const char *path;
    int lock; /**< -1 unless it is held. */
    bool is_new;
    char draft[STORED_PATH_SIZE]; /**< The manifest of the save that is under way. */
} checkpoint_folder;

enum { FULL_PATH_SIZE = 4096 };
typedef struct full_path {
    char text[FULL_PATH_SIZE];
} full_path;

/** Needs no lock. Refuses a path that is too long for the files within. */
int folder_open(checkpoint_folder *folder, const char *path);
full_path folder_path(const checkpoint_folder *folder, const char *name);
bool folder_has_manifest(const checkpoint_folder *folder);
int folder_read_manifest(const checkpoint_folder *folder, manifest *out);
int folder_verify(const checkpoint_folder *folder, const stored_file *file);

/** Creates the folder if need be. Unlocking removes one that it created and that is still empty. */
int folder_lock(checkpoint_folder *folder);
void folder_unlock(checkpoint_folder *folder);

int folder_check_room(const checkpoint_folder *folder, uint64_t bytes);

/** Removes what earlier saves left, except the files of `kept`. */
void folder_sweep(const checkpoint_folder *folder, const manifest *kept);

/** Begins a save: names the files of `next`, and makes their subfolder. */
int folder_begin(checkpoint_folder *folder, const manifest *current, manifest *next);

/** Gives a file that has not changed its next name too. False where the disk cannot. */
bool folder_link(const checkpoint_folder *folder, const stored_file *current, stored_file *next);

/** Gets a file that was written onto the disk, and notes its length and checksum. */
int folder_seal(const checkpoint_folder *folder, stored_file *file);

/** Makes `next` the checkpoint, or leaves `current`, and removes the other. */
int folder_commit(const checkpoint_folder *folder, const manifest *current, const manifest *next);

#endif
