/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Parse a list of orders in JSON, add them up and print them again
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "cJSON.h"

#define ORDERS 2000
#define TURNS 6

static char text[ORDERS * 160];

int main(void)
{
    char *end = text;

    for (int n = 0; n < ORDERS; n++) {
        end += sprintf(end, "%c{\"id\": %d, \"name\": \"caf\\u00e9 %x\", "
                       "\"price\": %d.%02d, \"paid\": %s, \"tags\": [\"new\", "
                       "null, {\"shelf\": %d}]}", n ? ',' : '[', n, n * n,
                       n % 97, n % 100, n % 3 ? "true" : "false", n % 40);
    }
    *end = ']';
    for (int turn = 0; turn < TURNS; turn++) {
        cJSON *orders = cJSON_Parse(text), *order;
        char *printed = cJSON_Print(orders);
        double total = 0;

        cJSON_ArrayForEach(order, orders) {
            total += cJSON_GetObjectItem(order, "price")->valuedouble;
        }
        printf("%.2f %lu\n", total, strlen(printed));
        free(printed);
        cJSON_Delete(orders);
    }
    return 0;
}
