// Converts Windows's strings and error codes to ours.
#include "support/os_windows.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NATIVE_ERROR = 1 << 16 }; // Added to a code that C has no name for.

void vxs_windows_free(void *memory)
{
    const DWORD code = GetLastError();
    free(memory);
    SetLastError(code);
}

wchar_t *vxs_windows_wide(const char *text)
{
    const int size = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
    wchar_t *wide = size ? calloc((size_t)size, sizeof *wide) : NULL;
    if (wide)
        MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, size);
    else if (size)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

void vxs_windows_narrow(const wchar_t *wide, vxs_text *text)
{
    const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *narrow = size ? malloc((size_t)size) : NULL;
    if (narrow && WideCharToMultiByte(CP_UTF8, 0, wide, -1, narrow, size, NULL, NULL))
        vxs_text_add(text, narrow);
    else
        text->failed = true;
    free(narrow);
}

vxs_os_error vxs_windows_error_of(DWORD code)
{
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
        return ENOENT;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
        return EACCES;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    default:
        return NATIVE_ERROR + (int)(code % NATIVE_ERROR);
    }
}

vxs_os_error vxs_windows_error(void)
{
    return vxs_windows_error_of(GetLastError());
}

// Our own text for the errors whose system message would not tell the user what to change.
static const char *own_words(DWORD code)
{
    switch (code) {
    case ERROR_SHARING_VIOLATION:
        return "another program has it open";
    case ERROR_NO_UNICODE_TRANSLATION:
        return "the path is not UTF-8";
    case ERROR_INVALID_NAME:
        return "the name is too long, or has one of < > : \" | ? *, which Windows does not allow";
    default:
        return NULL;
    }
}

static void add_system_words(DWORD code, vxs_text *text)
{
    wchar_t words[512];
    DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                                      FORMAT_MESSAGE_MAX_WIDTH_MASK,
                                  NULL, code, 0, words, (DWORD)VXS_LENGTH(words), NULL);
    while (length > 0 && wcschr(L". \r\n", words[length - 1]))
        length--;
    words[length] = L'\0';
    vxs_windows_narrow(words, text);
    vxs_text_format(text, length ? " (error %lu)" : "error %lu", code);
}

vxs_os_reason vxs_os_error_text(vxs_os_error error)
{
    vxs_os_reason reason = {"unknown error"};
    if (error < NATIVE_ERROR) {
        (void)strerror_s(reason.text, sizeof reason.text, error);
        return reason;
    }
    const DWORD code = (DWORD)(error - NATIVE_ERROR);
    vxs_text words = {0};
    if (own_words(code))
        vxs_text_add(&words, own_words(code));
    else
        add_system_words(code, &words);
    size_t length = words.length < sizeof reason.text ? words.length : sizeof reason.text - 1;
    while (length > 0 && (words.data[length] & 0xC0) == 0x80) // Cut between characters.
        length--;
    if (length)
        (void)snprintf(reason.text, sizeof reason.text, "%.*s", (int)length, words.data);
    vxs_text_free(&words);
    return reason;
}
