// Access control lists, for files that only this user may read or write.
#include "support/os_windows.h"

#include <stdlib.h>

typedef union user {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} user;

static bool find_user(user *out)
{
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return false;
    const bool is_found = GetTokenInformation(token, TokenUser, out, sizeof *out, &(DWORD){0});
    CloseHandle(token);
    return is_found;
}

SECURITY_DESCRIPTOR *vxs_windows_private_security(void)
{
    enum { LIST_BYTES = sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE };
    user own;
    SECURITY_DESCRIPTOR *security = calloc(1, sizeof *security + LIST_BYTES);
    ACL *list = security ? (ACL *)(security + 1) : NULL;
    if (security && find_user(&own) && InitializeAcl(list, LIST_BYTES, ACL_REVISION) &&
        AddAccessAllowedAceEx(list, ACL_REVISION, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE,
                              FILE_ALL_ACCESS, own.token.User.Sid) &&
        InitializeSecurityDescriptor(security, SECURITY_DESCRIPTOR_REVISION) &&
        SetSecurityDescriptorDacl(security, TRUE, list, FALSE) &&
        SetSecurityDescriptorControl(security, SE_DACL_PROTECTED, SE_DACL_PROTECTED))
        return security;
    vxs_windows_free(security);
    return NULL;
}

static SECURITY_DESCRIPTOR *read_security(HANDLE file, SECURITY_INFORMATION parts)
{
    DWORD size = 0;
    GetKernelObjectSecurity(file, parts, NULL, 0, &size);
    SECURITY_DESCRIPTOR *security = size ? malloc(size) : NULL;
    if (security && GetKernelObjectSecurity(file, parts, security, size, &size))
        return security;
    vxs_windows_free(security);
    return NULL;
}

SECURITY_DESCRIPTOR *vxs_windows_security_of(const char *path)
{
    vxs_file file = {0};
    if (vxs_windows_open(&file, path, (vxs_windows_opening){.access = READ_CONTROL}))
        return NULL;
    SECURITY_DESCRIPTOR *security =
        read_security(vxs_windows_handle(&file), DACL_SECURITY_INFORMATION);
    vxs_file_close(&file);
    return security;
}

static bool is_trusted(PSID who, const user *own)
{
    return who && (EqualSid(who, own->token.User.Sid) || IsWellKnownSid(who, WinLocalSystemSid) ||
                   IsWellKnownSid(who, WinBuiltinAdministratorsSid));
}

static bool admits_other_writers(ACL *list, const user *own)
{
    const ACCESS_MASK writing =
        FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
    for (DWORD i = 0; i < list->AceCount; i++) {
        void *found;
        if (!GetAce(list, i, &found))
            return true;
        ACCESS_ALLOWED_ACE *entry = found;
        if (entry->Header.AceType == ACCESS_DENIED_ACE_TYPE)
            continue;
        if (entry->Header.AceType != ACCESS_ALLOWED_ACE_TYPE ||
            (entry->Mask & writing && !is_trusted(&entry->SidStart, own)))
            return true;
    }
    return false;
}

// A file without a list admits everyone.
bool vxs_windows_is_private(HANDLE file)
{
    SECURITY_DESCRIPTOR *security =
        read_security(file, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION);
    user own;
    PSID owner;
    ACL *list;
    BOOL has_list, is_default;
    const bool is_private = security && find_user(&own) &&
                            GetSecurityDescriptorOwner(security, &owner, &is_default) &&
                            is_trusted(owner, &own) &&
                            GetSecurityDescriptorDacl(security, &has_list, &list, &is_default) &&
                            has_list && list && !admits_other_writers(list, &own);
    free(security);
    return is_private;
}
