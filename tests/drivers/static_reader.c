/* A static program that prints each file that it is given, lists each folder, and says what is
 * missing. After the word "then" it runs the rest as a command. */
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void print_folder(const char *path)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 2; i < count; i++)
        printf("%s,", entries[i]->d_name);
}

static void print_file(const char *path, off_t size)
{
    FILE *file = fopen(path, "r");
    for (int byte; file && size-- && (byte = getc(file)) != EOF;)
        putchar(byte);
    if (file)
        (void)fclose(file);
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        struct stat status;
        if (strcmp(words[i], "then") == 0 && fflush(stdout) == 0)
            return execvp(words[i + 1], words + i + 1);
        if (stat(words[i], &status) != 0)
            printf("missing");
        else if (S_ISDIR(status.st_mode))
            print_folder(words[i]);
        else
            print_file(words[i], status.st_size);
        putchar(' ');
    }
    return 0;
}
