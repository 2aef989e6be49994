// The chat's page.

import { startComposer } from "./composer.js";
import { startConversations } from "./conversations.js";
import { startHistory } from "./history.js";

startHistory();
startComposer();
startConversations();
