/* Built as git.exe and sh.exe, this runs the Linux program of the same name from under wine.
 *
 * Wine can start a Linux program, but can neither wait for it nor give it a pipe. So the request
 * and the answer are files in a folder, and bridge.sh does the other half. */

#include <direct.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

static char folder[MAX_PATH];

static const char *path_of(const char *name)
{
    static char path[2 * MAX_PATH];
    snprintf(path, sizeof path, "Z:%s/%s", folder, name);
    return path;
}

static void write_words(const char *name, wchar_t **words)
{
    static char word[1 << 17];
    FILE *file = fopen(path_of(name), "wb");
    for (; *words; words++) {
        fwrite(word, 1, WideCharToMultiByte(CP_UTF8, 0, *words, -1, word, sizeof word, NULL, NULL), file);
    }
    fclose(file);
}

static void copy(FILE *from, FILE *to)
{
    char bytes[1 << 16];
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, from)) > 0;) {
        fwrite(bytes, 1, count, to);
    }
    fclose(from);
    fclose(to);
}

int wmain(int count, wchar_t **arguments, wchar_t **variables)
{
    (void)count;
    for (int stream = 0; stream < 3; stream++) {
        _setmode(stream, _O_BINARY);
    }
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    snprintf(folder, sizeof folder, "%s/%lu-%lld", REQUESTS, GetCurrentProcessId(), now.QuadPart);
    CreateDirectoryA(path_of(""), NULL);

    wchar_t *place[] = {_wgetcwd(NULL, 0), NULL};
    write_words("arguments", arguments + 1);
    write_words("variables", variables);
    write_words("place", place);
    copy(stdin, fopen(path_of("in"), "wb"));

    char command[4 * MAX_PATH];
    snprintf(command, sizeof command, "\"%s\" %s \"%s\"", SCRIPT, PROGRAM, folder);
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION started;
    if (!CreateProcessA("Z:" SCRIPT, command, NULL, NULL, FALSE, 0, NULL, NULL, &start, &started)) {
        fprintf(stderr, "cannot start %s: error %lu\n", SCRIPT, GetLastError());
        return 127;
    }
    FILE *status;
    while (!(status = fopen(path_of("status"), "rb"))) {
        Sleep(4);
    }
    int code = 127;
    fscanf(status, "%d", &code);
    copy(fopen(path_of("out"), "rb"), stdout);
    copy(fopen(path_of("err"), "rb"), stderr);
    return code;
}
